import type { JSX } from "preact";
import { pluralize } from "../../core/util/words";
import type { CallBlock, CallDetail } from "../../core/view/types";

/** The chart is drawn in a square of this side, and stretched. */
const SIDE = 100;

interface Props {
  call: CallBlock;
  growth: CallDetail["growth"];
  onSeek(event: number): void;
}

/** The length of the arguments after each delta. */
export function GrowthChart({ call, growth, onSeek }: Props): JSX.Element | null {
  const last = growth.at(-1);
  if (!last || last.delta < 2) return null;
  const x = (delta: number): number => (delta / (last.delta + 0.5)) * SIDE;
  const y = (length: number): number => SIDE - (length / last.length) * SIDE;
  const stairs = (points: { delta: number; length: number }[]): string =>
    `M0 ${SIDE}${points.map(({ delta, length }) => `H${x(delta)}V${y(length)}`).join("")}`;
  const sofar = [
    ...growth.filter(({ delta }) => delta < call.deltaCount),
    { delta: call.deltaCount, length: call.length },
  ];
  const onPointer = ({ currentTarget, clientX, buttons }: PointerEvent): void => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    const point = growth[Math.round(((clientX - left) / width) * (growth.length - 0.5))] ?? last;
    if (buttons === 1) onSeek(point.event);
  };
  return (
    <figure class="growth">
      <figcaption class="muted">argument growth</figcaption>
      <svg
        viewBox={`0 0 ${SIDE} ${SIDE}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`The arguments grow to ${pluralize(last.length, "character")} in ${pluralize(last.delta, "delta")}`}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
      >
        <path class="axis" d={`M0 ${SIDE}H${SIDE}`} />
        <path class="curve later" d={`${stairs(growth)}H${SIDE}`} />
        <path class="curve" d={stairs(sofar)} />
        <path class="cursor" d={`M${x(call.deltaCount)} 0V${SIDE}`} />
        {call.highlights.map(({ start, kind }, at) => {
          const point = growth.find(({ length }) => length > start) ?? last;
          return <path key={at} class={`spot is-${kind}`} d={`M${x(point.delta)} ${y(point.length)}h0`} />;
        })}
      </svg>
    </figure>
  );
}
