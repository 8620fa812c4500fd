import type { JSX } from "preact";
import type { Target } from "../core/view/types";
import { host, useHost } from "./host";
import { LinkButton } from "./parts/controls";
import { Facts } from "./parts/facts";

export function Request({ target }: { target: Target }): JSX.Element | null {
  const request = useHost("request", [target]);
  if (!request) return null;
  const { line, headers, body, isClipped, facts, status, responseHeaders } = request;
  return (
    <div class="page request">
      <section>
        <h2>Request</h2>
        {line && <pre>{line}</pre>}
        <Facts rows={facts} />
        {body === undefined && (
          <p class="muted">
            This trace holds no request body. Save it beside the trace as <code>NAME.request.json</code>, and limits,
            tools and formats are checked too.
          </p>
        )}
        {headers.length > 0 && <h2>Request headers</h2>}
        <Facts rows={headers} isCode />
        {status !== undefined && <h2>Response headers · HTTP {status}</h2>}
        <Facts rows={responseHeaders} isCode />
      </section>
      {body !== undefined && (
        <section>
          <h2>Body</h2>
          <pre class="request-body">{body}</pre>
          <LinkButton
            label={isClipped ? "Open all of it" : "Open in an editor"}
            onClick={() => host.openText(target, "request")}
          />
        </section>
      )}
    </div>
  );
}
