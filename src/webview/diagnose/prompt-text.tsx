import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { describePart } from "../../core/diagnose/prompt/wording";
import type { Range } from "../../core/exchange/prompt";
import { formatNumber, pluralize } from "../../core/util/words";
import type { PromptPiece } from "../../core/view/prompt";
import type { Highlight, Target } from "../../core/view/types";
import { useHost } from "../host";
import { LinkButton } from "../parts/controls";
import { scrollTo } from "../parts/scroll";
import { renderHighlights } from "../parts/text";
import { TokenText } from "../stream/token-text";

/** What the user is looking at in the prompt. */
export interface Focus {
  offset: number;
  /** The selected part of the request. */
  part?: number;
  /** What a finding is about. */
  marked?: Range;
}

interface Props {
  target: Target;
  length: number;
  focus: Focus;
  showsTokens: boolean;
  onFocus(focus: Focus): void;
}

/** One page of the prompt. Each run is coloured by the part of the request that it came from. */
export function PromptText({ target, length, focus, showsTokens, onFocus }: Props): JSX.Element {
  const page = useHost("promptPage", [target, focus.offset, showsTokens]);
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current as HTMLElement;
    scrollTo(box, box.querySelector("mark") ?? box.querySelector(".focused"));
  }, [page?.start, showsTokens && page, focus]);
  const marks: Highlight[] = focus.marked ? [{ ...focus.marked, kind: "warning" }] : [];
  const onClick = ({ target: clicked }: MouseEvent): void => {
    const [run, piece] = [".prompt-run", ".prompt-piece"].map((selector) =>
      (clicked as Element).closest<HTMLElement>(selector),
    );
    if (run?.dataset.part && getSelection()?.isCollapsed !== false)
      onFocus({ part: Number(run.dataset.part), offset: Number(piece?.dataset.start) });
  };
  const more = (count: number, noun: string, offset: number): JSX.Element | false =>
    count > 0 && (
      <div class="more">
        <LinkButton label={`… ${pluralize(count, noun)}`} onClick={() => onFocus({ part: focus.part, offset })} />
      </div>
    );
  let count = 0;
  let lastToken: number | undefined;
  const classOf = ({ start, text, isSpecial, token }: PromptPiece): string => {
    if (token !== lastToken) count++;
    lastToken = token;
    const isFocused = start <= focus.offset && focus.offset < start + text.length;
    return ["prompt-piece", isSpecial && "special", showsTokens && count % 2 === 1 && "odd", isFocused && "focused"]
      .filter(Boolean)
      .join(" ");
  };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/noStaticElementInteractions: the list of parts serves the keyboard
    <div ref={ref} class={`prompt-text${showsTokens ? " with-tokens" : ""}`} data-start={page?.start} onClick={onClick}>
      {page && more(page.start, "earlier character", page.start - 1)}
      {page?.added.map((text, at) => (
        <span key={at} class="prompt-piece special added" title="The tokenizer adds this token before the prompt.">
          {text}
        </span>
      ))}
      {page?.runs.map(({ part, pieces }) => (
        <span
          key={pieces[0]?.start}
          class={`prompt-run${part ? ` of-${part.kind}` : ""}${part && part.index === focus.part ? " selected" : ""}`}
          data-part={part?.index}
          title={part && `From the ${describePart(part)}`}
        >
          {pieces.map((piece) => (
            <span key={piece.start} class={classOf(piece)} data-start={piece.start} title={describeTokens(piece)}>
              {renderHighlights(piece.text, piece.start, marks, (text) => (
                <TokenText text={text} flows />
              ))}
            </span>
          ))}
        </span>
      ))}
      {page && more(length - page.end, "later character", page.end)}
    </div>
  );
}

function describeTokens({ token, ids }: PromptPiece): string | undefined {
  if (token === undefined || !ids) return undefined;
  return ids.length > 1
    ? `${ids.length} tokens share this text, with the ids ${ids.join(", ")}`
    : `Token ${formatNumber(token + 1)}, id ${ids[0]}`;
}
