import type { ViewContext } from "./context";
import { mainTrack } from "./context";
import type { GapsView } from "./types";

const LONGEST_LISTED = 5;
/** Percentiles of a longer stream come from this many gaps, evenly spaced. */
const SAMPLED_GAPS = 20_000;

/** The time between events. The wait for the first is not a gap. */
export function gapsOf({ exchange: { frames }, output }: ViewContext, barCount: number): GapsView {
  const total = frames.hasTimes ? frames.count - 1 : 0;
  const stride = Math.ceil(total / SAMPLED_GAPS);
  const sample: number[] = [];
  const bars: GapsView["bars"] = [];
  const longest: GapsView["longest"] = [];
  for (let at = 0; at < total; at++) {
    const event = at + 2;
    const gap = frames.gap(event) ?? 0;
    const bar = total <= barCount ? at : Math.floor((at * barCount) / total);
    if (at % stride === 0) sample.push(gap);
    if (gap > (bars[bar]?.gap ?? -Infinity)) bars[bar] = { event, gap };
    if (gap > (longest[LONGEST_LISTED - 1]?.gap ?? 0)) {
      longest.push({ event, gap });
      longest.sort((a, b) => b.gap - a.gap).splice(LONGEST_LISTED);
    }
  }
  sample.sort((a, b) => a - b);
  const percentile = (share: number): number | undefined => sample[Math.ceil(sample.length * share) - 1];
  return {
    median: percentile(0.5),
    p95: percentile(0.95),
    longest,
    bars: bars.map((bar) => ({ ...bar, channel: mainTrack(output, bar.event)?.channel })),
  };
}
