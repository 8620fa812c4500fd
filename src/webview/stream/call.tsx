import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatNumber, pluralize } from "../../core/util/words";
import type { CallBlock, TreeRow } from "../../core/view/types";
import { Icon, LinkButton, SeverityIcon } from "../parts/controls";
import { scrollTo } from "../parts/scroll";
import { Visible } from "../parts/text";
import type { Stepper } from "../stepper";
import { Chips } from "./chips";
import { GrowthChart } from "./growth-chart";

const MAX_INDENT = 12;

export function CallPane({ call, event, stepper }: { call: CallBlock; event: number; stepper: Stepper }): JSX.Element {
  const { position, name, id, length, state, fault, detail } = call;
  const hasBegun = call.event <= event;
  const progress =
    state === "complete" ? pluralize(length, "character") : `${pluralize(length, "character")}, ${state}`;
  return (
    <article class={`block call is-call${hasBegun ? "" : " ahead"}`}>
      <h3>
        <span class="block-title">
          Tool call {position} <code>{name || "(no name)"}</code>
        </span>
        <span class="muted"> · {hasBegun ? progress : `opens at event ${formatNumber(call.event)}`}</span>
        {id && (
          <span class="muted call-id" title={id}>
            {" "}
            · {id}
          </span>
        )}
      </h3>
      <Chips window={call} event={event} stepper={stepper} />
      {fault && (
        <p class={`fault${fault.event > event ? " ahead" : ""}`}>
          <SeverityIcon severity="error" /> {fault.message}.{" "}
          <LinkButton label={`Event ${formatNumber(fault.event)}`} onClick={() => stepper.seek(fault.event)} />
        </p>
      )}
      {detail && hasBegun && (
        <div class="call-detail">
          {detail.tree.length > 0 && (
            <div class="value">
              <p class="muted">
                {state === "complete" ? "value" : "value so far"}
                {detail.path && (
                  <>
                    , writing <code class="path">{detail.path}</code>
                  </>
                )}
              </p>
              <Tree rows={detail.tree} isChecked={detail.isChecked} />
            </div>
          )}
          <GrowthChart call={call} growth={detail.growth} onSeek={stepper.seek} />
        </div>
      )}
    </article>
  );
}

/** Its box is short enough to be seen together with the deltas, and follows the value being written. */
function Tree({ rows, isChecked }: { rows: TreeRow[]; isChecked: boolean }): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current as HTMLElement;
    scrollTo(box, box.children[rows.findLastIndex(({ kind }) => kind !== "missing")], "last");
  }, [rows]);
  return (
    <div ref={ref} class="tree">
      {rows.map((row, at) => (
        <div key={at} class="tree-row" style={{ paddingLeft: `${Math.min(row.depth, MAX_INDENT) * 2}ch` }}>
          <TreeCells row={row} isChecked={isChecked} />
        </div>
      ))}
    </div>
  );
}

function TreeCells({ row, isChecked }: { row: TreeRow; isChecked: boolean }): JSX.Element {
  if (row.kind === "elided") return <span class="muted">… {pluralize(row.count, "value")}</span>;
  if (row.kind === "missing") return <span class="muted">{row.key}: required, not yet seen</span>;
  const { kind, key, text, isOpen, problems } = row;
  const isContainer = kind === "object" || kind === "array";
  return (
    <>
      {key !== undefined && <span>{key}: </span>}
      <bdi class={`json-${kind}`}>
        <Visible text={text} flows />
      </bdi>
      {isOpen && <span class="muted">{isContainer ? " open" : "…"}</span>}
      {problems.map((problem) => (
        <span key={problem} class="problem is-error">
          <Icon name="close" /> {problem}
        </span>
      ))}
      {isChecked && !isOpen && !isContainer && problems.length === 0 && (
        <span class="codicon codicon-check is-right" role="img" aria-label="no schema violation" />
      )}
    </>
  );
}
