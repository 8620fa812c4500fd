import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatDuration, formatNumber, pluralize } from "../../core/util/words";
import type { Chip, Elided, TextWindow } from "../../core/view/types";
import { action } from "../host";
import { LinkButton } from "../parts/controls";
import { percent, renderHighlights, Visible } from "../parts/text";
import { type ColourBy, colourBy } from "../state";
import type { Stepper } from "../stepper";

/** A wait of this long gets the full colour; the scale is logarithmic from 1 ms. */
export const SLOWEST_MS = 1000;

interface Props {
  window: TextWindow;
  /** The event that the window was made for, which may lag the stepper's by a moment. */
  event: number;
  stepper: Stepper;
}

/** A text as its deltas: those after the cursor dimmed, each one a way to its event. */
export function Chips({ window, event, stepper }: Props): JSX.Element {
  const { chips, before, after, highlights, track } = window;
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current as HTMLElement;
    const last = [...box.querySelectorAll<HTMLElement>(".chip:not(.later)")].at(-1);
    const top = last?.offsetTop ?? 0;
    if (top < box.scrollTop || top > box.scrollTop + box.clientHeight - 24) box.scrollTop = top - box.clientHeight / 2;
  }, [window]);
  const onClick = ({ target }: MouseEvent): void => {
    const chip = (target as Element).closest<HTMLElement>(".chip");
    if (chip && getSelection()?.isCollapsed !== false) stepper.seek(Number(chip.dataset.event));
  };
  const isPartial = before || after || chips.some(({ omitted }) => omitted);
  return (
    <>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/noStaticElementInteractions: the stepping keys reach every chip */}
      <div ref={ref} class={`chips by-${colourBy.value}`} onClick={onClick}>
        <More elided={before} noun="earlier delta" stepper={stepper} />
        {chips.map((chip, at) => (
          <span
            key={chip.event}
            class={`chip${(at + (before?.count ?? 0)) % 2 ? " odd" : ""}${chip.event > event ? " later" : ""}${chip.event === event ? " current" : ""}`}
            data-event={chip.event}
            title={titleOf(chip)}
            style={{ "--heat": heatOf(chip, colourBy.value) }}
          >
            <Omitted count={chip.omitted?.[0]} />
            {renderHighlights(chip.text, chip.offset, highlights, (text) => (
              <Visible text={text} flows />
            ))}
            <Omitted count={chip.omitted?.[1]} />
          </span>
        ))}
        <More elided={after} noun="later delta" stepper={stepper} />
      </div>
      {isPartial && <LinkButton label="Open the whole text" onClick={action("openText", stepper.target, { track })} />}
    </>
  );
}

export function More({
  elided,
  noun,
  stepper,
}: {
  elided?: Elided;
  noun: string;
  stepper: Stepper;
}): JSX.Element | null {
  if (!elided) return null;
  return (
    <div class="more">
      <LinkButton label={`… ${pluralize(elided.count, noun)}`} onClick={() => stepper.seek(elided.event)} />
    </div>
  );
}

function Omitted({ count }: { count?: number }): JSX.Element | null {
  return count ? <span class="unseen"> … {pluralize(count, "character")} … </span> : null;
}

function titleOf({ event, gap, tokens, probability }: Chip): string {
  return [
    `event ${formatNumber(event)}`,
    gap !== undefined && `+${formatDuration(gap)}`,
    tokens !== undefined && pluralize(tokens, "token"),
    probability !== undefined && percent(probability),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** From 0 to 1: how slow or how unlikely. */
function heatOf({ gap, probability }: Chip, by: ColourBy): number | undefined {
  if (by === "latency") return gap === undefined ? undefined : Math.min(1, Math.log1p(gap) / Math.log1p(SLOWEST_MS));
  return by === "probability" && probability !== undefined ? 1 - probability : undefined;
}
