import type { JSX } from "preact";
import type { Excerpt, Row } from "../../core/diagnose/compare/rows";
import { formatNumber } from "../../core/util/words";
import { Icon, LinkButton } from "../parts/controls";
import { Visible } from "../parts/text";
import { showExchange } from "../state";

const STATUSES: Readonly<Record<Row["status"], { icon: string; tone: string; words: string }>> = {
  same: { icon: "check", tone: "is-right", words: "same" },
  equivalent: { icon: "check", tone: "is-right", words: "same except for formatting" },
  different: { icon: "close", tone: "is-error", words: "differs" },
  unknown: { icon: "question", tone: "muted", words: "unknown" },
};

/** With `exchange`, the event numbers of that side become links. */
export interface SideName {
  name: string;
  exchange?: number;
}

/** Shows two responses part by part. Where they differ, each side is highlighted from the first difference. */
export function SideBySide({ rows, a, b }: { rows: readonly Row[]; a: SideName; b: SideName }): JSX.Element {
  return (
    <table class="sides">
      <thead>
        <tr>
          <th>Part</th>
          <th>{a.name}</th>
          <th>{b.name}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row, at) => {
          const { icon, tone, words } = STATUSES[row.status];
          return (
            <tr key={at} class={row.status}>
              <th scope="row">
                <span class={tone} role="img" aria-label={words} title={words}>
                  <Icon name={icon} />
                </span>{" "}
                {row.label}
              </th>
              <Side excerpt={row.a} row={row} exchange={a.exchange} />
              <Side excerpt={row.b} row={row} exchange={b.exchange} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function Side({
  excerpt: { before, text, event },
  row,
  exchange,
}: {
  excerpt: Excerpt;
  row: Row;
  exchange?: number;
}): JSX.Element {
  const differs = row.status === "different";
  const shown = <Visible text={text} flows />;
  return (
    <td>
      <bdi>
        <Visible text={before} flows />
        {differs && text !== "" ? <mark class="parted">{shown}</mark> : shown}
      </bdi>
      {text === "" && (
        <span class="muted absent">
          {row.status === "unknown" ? "not recorded" : before === "" ? "nothing" : "ends here"}
        </span>
      )}
      {differs && event !== undefined && (
        <span class="muted absent">
          {exchange === undefined ? (
            `event ${formatNumber(event)}`
          ) : (
            <LinkButton label={`event ${formatNumber(event)}`} onClick={() => showExchange(exchange, event)} />
          )}
        </span>
      )}
    </td>
  );
}
