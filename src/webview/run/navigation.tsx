import type { JSX } from "preact";
import { formatNumber } from "../../core/util/words";
import { IconButton, LinkButton } from "../parts/controls";
import { showExchange, showRun } from "../state";

/** Leads from one exchange back to its run, and to its neighbours. */
export function RunNavigation({
  index,
  count,
  hasRun,
}: {
  index: number;
  count: number;
  hasRun: boolean;
}): JSX.Element {
  return (
    <nav class="group run-navigation" aria-label="Exchanges">
      {hasRun && <LinkButton label="Run" title="Show all exchanges" onClick={showRun} />}
      <IconButton
        icon="chevron-left"
        label="Previous exchange"
        disabled={index === 0}
        onClick={() => showExchange(index - 1)}
      />
      <span class="figure">
        #{index + 1} <span class="muted">of {formatNumber(count)}</span>
      </span>
      <IconButton
        icon="chevron-right"
        label="Next exchange"
        disabled={index === count - 1}
        onClick={() => showExchange(index + 1)}
      />
    </nav>
  );
}
