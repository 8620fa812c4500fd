import type { JSX } from "preact";
import { Icon } from "../webview/parts/controls";

interface Props {
  onText(text: string): void;
  onFiles(files: File[]): void;
}

/** What the page shows until it is given a trace. */
export function Start({ onText, onFiles }: Props): JSX.Element {
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    onText(`${new FormData(event.currentTarget as HTMLFormElement).get("text")}`);
  };
  return (
    <main class="nothing start">
      <Icon name="pulse" />
      <h1>Deltascope</h1>
      <p>Paste an LLM response stream, a log or an error message, or drop a file here.</p>
      <form onSubmit={onSubmit}>
        <textarea
          name="text"
          aria-label="Trace"
          placeholder='data: {"choices": [{"delta": …'
          required
          autofocus
          spellcheck={false}
        />
        <div class="group">
          <input
            type="file"
            aria-label="Trace file"
            multiple
            onChange={({ currentTarget }) => onFiles([...(currentTarget.files ?? [])])}
          />
          <button type="submit" class="button">
            Inspect
          </button>
        </div>
      </form>
      <p class="muted">It is analysed in this browser. Nothing is sent anywhere.</p>
    </main>
  );
}
