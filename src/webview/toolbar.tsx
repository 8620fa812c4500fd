import type { JSX } from "preact";
import type { DocumentInfo } from "../core/view/host";
import type { Overview, Target } from "../core/view/types";
import { ParserPickers } from "./parser-pickers";
import { Select } from "./parts/controls";
import { colourBy, parsers, TABS, tab } from "./state";

export function Toolbar({
  overview,
  target,
  info,
}: {
  overview: Overview;
  target: Target;
  info: DocumentInfo;
}): JSX.Element {
  return (
    <div class="bar toolbar">
      <Tabs />
      {tab.value === "Stream" && (
        <div class="group options">
          <ParserPickers
            names={info.parsers}
            choice={target.parsers ?? {}}
            onChange={(choice) => {
              parsers.value = choice;
            }}
          />
          <Select
            label="Colour by"
            value={colourBy.value}
            options={[
              "channel",
              { value: "latency", text: "latency", disabled: !overview.timing },
              { value: "probability", text: "probability", disabled: !overview.hasProbabilities },
            ]}
            onChange={(value) => {
              colourBy.value = value;
            }}
          />
        </div>
      )}
    </div>
  );
}

function Tabs(): JSX.Element {
  return (
    <nav class="tabs" aria-label="Views">
      {TABS.map((name) => (
        <button
          key={name}
          type="button"
          aria-current={tab.value === name ? "page" : undefined}
          onClick={() => {
            tab.value = name;
          }}
        >
          {name}
        </button>
      ))}
    </nav>
  );
}
