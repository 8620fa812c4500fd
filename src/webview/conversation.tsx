import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { pluralize, truncate } from "../core/util/words";
import type { MessageView } from "../core/view/conversation";
import type { Target } from "../core/view/types";
import { useHost } from "./host";
import { LinkButton } from "./parts/controls";

const PAGE_MESSAGES = 30;
/** A longer text is folded. */
const FOLDED_CHARACTERS = 400;

/** A request's history as messages, calls and results. A long one shows its start and its end. */
export function Conversation({ target }: { target: Target }): JSX.Element | null {
  const [shown, setShown] = useState(PAGE_MESSAGES);
  const end = useHost("conversation", [target, -shown, shown]);
  const start = useHost("conversation", end && end.start > 0 ? [target, 0, Math.min(2, end.start)] : undefined);
  if (!end) return null;
  const hidden = end.start - (start?.rows.length ?? 0);
  const draw = (message: MessageView): JSX.Element => <Message key={message.index} message={message} />;
  return (
    <div class="conversation">
      {start?.rows.map(draw)}
      {hidden > 0 && (
        <LinkButton
          label={`Show more (${pluralize(hidden, "message")} hidden)`}
          onClick={() => setShown(shown + 3 * PAGE_MESSAGES)}
        />
      )}
      {end.rows.map(draw)}
    </div>
  );
}

function Message({ message: { role, text, length, reasoning, calls, tool } }: { message: MessageView }): JSX.Element {
  return (
    <div class={`history-message is-from-${role}`}>
      <span class="muted">{role === "tool" ? "result" : role}</span>
      <div>
        {reasoning && <Folded text={reasoning} tone="reasoning" />}
        {text !== "" && <Folded text={text} length={length} label={tool} />}
        {calls.map((call, at) => (
          <Folded key={at} text={call.arguments} label={call.name} tone="call" />
        ))}
        {!reasoning && text === "" && calls.length === 0 && <p class="muted">No text</p>}
      </div>
    </div>
  );
}

interface FoldedProps {
  text: string;
  length?: number;
  label?: string;
  tone?: "reasoning" | "call";
}

function Folded({ text, length = text.length, label, tone }: FoldedProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const isLong = text.length > FOLDED_CHARACTERS;
  return (
    <p class={`history-text is-${tone ?? "plain"}`}>
      {label && <strong>{label} </strong>}
      <bdi>{isOpen ? text : truncate(text, FOLDED_CHARACTERS)}</bdi>{" "}
      {isLong && (
        <LinkButton
          label={isOpen ? "Show less" : `Show more (${pluralize(length, "character")})`}
          onClick={() => setOpen(!isOpen)}
        />
      )}
    </p>
  );
}
