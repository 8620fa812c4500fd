import type { JSX } from "preact";
import type { RawFound } from "../../core/diagnose/raw/raw";
import { pluralize } from "../../core/util/words";
import type { Overview, Target } from "../../core/view/types";
import { action, useHost } from "../host";
import { Button, LinkButton } from "../parts/controls";
import { Prose, Visible } from "../parts/text";
import { SideBySide } from "./rows";

const TONES: Readonly<Record<RawFound["lookAt"], string>> = {
  server: "is-wrong",
  model: "is-wrong",
  request: "is-warning",
  nobody: "is-right",
  unknown: "",
};

export function Raw({ target, overview }: { target: Target; overview: Overview }): JSX.Element | null {
  const raw = useHost("raw", [{ exchange: target.exchange }]);
  if (!raw) return null;
  return (
    <div class="page">
      <section>
        <p class="muted explainer">
          The raw output is what the model wrote before the server parsed it. If Deltascope's parse of it differs from
          the server's, look at the server's parser. If the raw output itself is wrong, look at the model.
        </p>
        {overview.offersRawOutput && (
          <div>
            <Button
              label="Get raw output"
              title="Asks a server that you choose"
              disabled={overview.isOpen}
              onClick={action("askForRaw", target)}
            />
          </div>
        )}
        {raw.available ? (
          <Found raw={raw} />
        ) : (
          <p>
            <Prose text={raw.explanation} />
          </p>
        )}
      </section>
    </div>
  );
}

function Found({ raw: { lookAt, explanation, source, text, length, parsers, rows } }: { raw: RawFound }): JSX.Element {
  const names = [parsers.reasoning, parsers.tool].filter(Boolean).join(", ") || "no markers found";
  return (
    <>
      <div class={`block conclusion ${TONES[lookAt]}`}>
        <p>
          <Prose text={explanation} />
        </p>
      </div>
      <SideBySide rows={rows} a={{ name: `Deltascope's parse (${names})` }} b={{ name: "The server's parse" }} />
      <h2>Raw text</h2>
      <p class="muted">
        <Prose text={source} /> <LinkButton label="Copy" onClick={action("copyText", text)} />
      </p>
      <pre class="raw-text">
        <Visible text={text} flows />
      </pre>
      {text.length < length && <p class="muted">It has {pluralize(length, "character")} in all.</p>}
    </>
  );
}
