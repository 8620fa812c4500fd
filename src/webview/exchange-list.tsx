import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatNumber, turnLabel } from "../core/util/words";
import type { ExchangeRow } from "../core/view/types";
import { host, useHost } from "./host";
import { Filter, SeverityIcon } from "./parts/controls";
import { ListRow, VirtualList } from "./parts/virtual-list";

interface Props {
  count: number;
  selected: number;
  onSelect(index: number): void;
}

/** The exchanges of a file that holds several. */
export function ExchangeList({ count, selected, onSelect }: Props): JSX.Element {
  const [filter, setFilter] = useState("");
  const row = useHost("exchangeRowOf", [filter, selected]);
  const onKeyDown = async (event: KeyboardEvent): Promise<void> => {
    const direction = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (direction === 0) return;
    event.preventDefault();
    const [next] = (await host.exchanges(filter, Math.max(0, (row ?? -1) + direction), 1)).rows;
    if (next) onSelect(next.id);
  };
  return (
    <section class="exchanges" aria-label="Exchanges" style={{ "--rows": count }} onKeyDown={onKeyDown}>
      <Filter hint="Search exchanges: model, status, finish, prompt, finding" value={filter} onInput={setFilter} />
      <div class="row exchange-row heading" aria-hidden="true">
        {["#", "Turn", "Model", "Status", "Finish", "Tokens", "Findings", "Prompt"].map((name) => (
          <span key={name}>{name}</span>
        ))}
      </div>
      <VirtualList
        label="Exchanges"
        usePage={(start, rows) => useHost("exchanges", [filter, start, rows])}
        selected={row}
        selectedId={`exchange-${selected}`}
        empty="No exchange matches."
      >
        {(each) => (
          <ListRow
            key={each.id}
            id={`exchange-${each.id}`}
            kind="exchange-row"
            isSelected={each.id === selected}
            onSelect={() => onSelect(each.id)}
          >
            <Cells row={each} />
          </ListRow>
        )}
      </VirtualList>
    </section>
  );
}

function Cells({ row }: { row: ExchangeRow }): JSX.Element {
  return (
    <>
      <span class="muted">{formatNumber(row.id + 1)}</span>
      <span>{row.turn && turnLabel(row.turn)}</span>
      <span title={row.api}>{row.model || row.api}</span>
      <span class={(row.status ?? 0) >= 300 ? "is-error" : ""}>{row.status}</span>
      <span title={row.cancellation}>{row.cancellation ? "cancelled" : row.finish}</span>
      <span>{row.tokens.completion !== undefined && formatNumber(row.tokens.completion)}</span>
      <span>
        {row.worst && <SeverityIcon severity={row.worst} />} {row.findingCount > 0 && row.findingCount}
        {row.findingCount === 0 && row.unchecked.length > 0 && (
          <span
            class="codicon codicon-circle-slash muted"
            role="img"
            aria-label="not fully checked"
            title={row.unchecked.join("\n")}
          />
        )}
      </span>
      <bdi class="muted">{[row.cancellation, row.prompt].filter(Boolean).join(" · ")}</bdi>
    </>
  );
}
