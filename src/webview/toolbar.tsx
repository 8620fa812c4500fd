import type { JSX } from "preact";
import type { Actions, DocumentInfo } from "../core/view/host";
import type { Overview, Target } from "../core/view/types";
import { isOffered } from "./host";
import { ParserPickers } from "./parser-pickers";
import { Select } from "./parts/controls";
import { colourBy, parsers, TABS, type Tab, tab } from "./state";

/** The tabs that show the result of an action. */
const NEEDS: Partial<Record<Tab, keyof Actions>> = { "Raw output": "raw", Clients: "clients", Compare: "comparison" };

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
      {TABS.filter((name) => !NEEDS[name] || isOffered(NEEDS[name])).map((name) => (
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
