import type { JSX } from "preact";
import { formatDuration, formatNumber } from "../../core/util/words";
import type { RunView } from "../../core/view/run";
import { runCursor, showExchange } from "../state";

/** A few turns do not get bars as wide as the chart. */
const MIN_COLUMNS = 16;

/** One column of a chart. Its parts are stacked from the bottom, each under the name of its series. */
interface Bar {
  id: number;
  parts: Record<string, number | undefined>;
}

export function RunCharts({ run: { tokens, times, stride } }: { run: RunView }): JSX.Element {
  const tokenBars = tokens.map(({ id, prompt, cached }): Bar => {
    const isKnown = prompt !== undefined && cached !== undefined;
    return { id, parts: isKnown ? { cached, computed: Math.max(0, prompt - cached) } : { prompt } };
  });
  const timeBars = times.map(({ id, client, firstToken, total }): Bar => {
    // A response that was not streamed does not show when its tokens were made.
    const isKnown = total !== undefined && firstToken !== undefined;
    return {
      id,
      parts: { client, ...(isKnown ? { waiting: firstToken, generating: total - firstToken } : { response: total }) },
    };
  });
  const note = (what: string): string | undefined =>
    stride > 1 ? `Each bar is the turn with ${what} of ${stride} turns.` : undefined;
  return (
    <>
      <Chart title="Prompt tokens" bars={tokenBars} format={formatNumber} note={note("the most computed tokens")} />
      <Chart title="Time" bars={timeBars} format={formatDuration} note={note("the longest time")} />
    </>
  );
}

interface ChartProps {
  title: string;
  bars: Bar[];
  format(value: number): string;
  note?: string;
}

function Chart({ title, bars, format, note }: ChartProps): JSX.Element | null {
  const partsOf = ({ parts }: Bar): [string, number][] =>
    Object.entries(parts).filter((part): part is [string, number] => part[1] !== undefined);
  const highest = Math.max(0, ...bars.map((bar) => partsOf(bar).reduce((sum, [, value]) => sum + value, 0)));
  if (highest === 0) return null;
  const series = new Set(bars.toReversed().flatMap((bar) => partsOf(bar).map(([name]) => name)));
  return (
    <figure class="run-chart" title={note}>
      <figcaption>
        <h2>{title}</h2>
        {[...series].map((name) => (
          <span key={name} class={`legend series-${name}`}>
            {name}
          </span>
        ))}
      </figcaption>
      <span class="run-chart-scale muted">{format(highest)}</span>
      <div
        class="run-bars"
        data-dense={bars.length > 60}
        style={{ gridTemplateColumns: `repeat(${Math.max(MIN_COLUMNS, bars.length)}, 1fr)` }}
      >
        {bars.map((bar) => (
          <button
            key={bar.id}
            type="button"
            tabIndex={-1}
            aria-current={bar.id === runCursor.value}
            title={[`#${bar.id + 1}`, ...partsOf(bar).map(([name, value]) => `${name} ${format(value)}`)].join(" · ")}
            onClick={() => showExchange(bar.id)}
          >
            {partsOf(bar).map(([name, value]) => (
              <span key={name} class={`series-${name}`} style={{ height: `${(value / highest) * 100}%` }} />
            ))}
          </button>
        ))}
      </div>
    </figure>
  );
}
