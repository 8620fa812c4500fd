import type { JSX } from "preact";
import { formatNumber } from "../../core/util/words";
import { useHost } from "../host";
import { Visible } from "../parts/text";
import { ListRow, VirtualList } from "../parts/virtual-list";
import type { Stepper } from "../stepper";
import { pinnedChoice, selectedRank, selectToken, toUnlikelyToken } from "./token-selection";
import { describeToken, formatProbability, heatOf, TokenText } from "./token-text";

const DIRECTIONS: Readonly<Record<string, 1 | -1>> = { ArrowDown: 1, ArrowUp: -1 };

/** The tokens in order of probability, the least likely first. */
export function TokenList({ stepper }: { stepper: Stepper }): JSX.Element {
  const { target, overview } = stepper;
  const choice = pinnedChoice.value;
  const onKeyDown = (event: KeyboardEvent): void => {
    const direction = DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    void toUnlikelyToken(stepper, direction);
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the list inside has the focus and the role
    <div class="token-list by-probability" onKeyDown={onKeyDown}>
      <VirtualList
        label="Least likely tokens"
        usePage={(start, count) => useHost("rankedTokens", [target, choice, start, count])}
        selected={selectedRank.value}
        selectedId={selectedRank.value === undefined ? undefined : `rank-${selectedRank.value}`}
        empty="No token has a probability."
      >
        {(row) => (
          <ListRow
            key={row.rank}
            id={`rank-${row.rank}`}
            kind="token-row"
            isSelected={row.rank === selectedRank.value}
            onSelect={() => {
              selectedRank.value = row.rank;
              selectToken(stepper, row);
            }}
          >
            <span class="token-probability">{formatProbability(row.logprob)}</span>
            <span class="token-context muted">
              <bdi>
                <Visible text={row.before} />
              </bdi>
            </span>
            <bdi class="token-chip" style={{ "--heat": heatOf(row.logprob) }} title={describeToken(row)}>
              <TokenText text={row.text || `#${row.id ?? row.index}`} />
            </bdi>
            <span
              class="token-place muted"
              title={`Token ${formatNumber(row.index + 1)}, in event ${formatNumber(row.event)}`}
            >
              {overview.verdicts.length > 1 && `${row.choice}: `}
              {formatNumber(row.index + 1)}
            </span>
          </ListRow>
        )}
      </VirtualList>
    </div>
  );
}
