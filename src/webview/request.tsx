import { Fragment, type JSX } from "preact";
import type { RequestView, Target } from "../core/view/types";
import { Conversation } from "./conversation";
import { action, useHost } from "./host";
import { LinkButton, SeverityIcon } from "./parts/controls";
import { Prose } from "./parts/text";
import { showsRawBody } from "./state";

export function Request({ target, hasHistory }: { target: Target; hasHistory: boolean }): JSX.Element | null {
  const isRaw = showsRawBody.value || !hasHistory;
  const request = useHost("request", [target, isRaw]);
  if (!request) return null;
  const { line, headers, body, isClipped, facts, status, responseHeaders } = request;
  return (
    <div class="page request">
      {body !== undefined && (
        <section>
          <div class="section-head">
            <h2>{isRaw ? "Body" : "Conversation"}</h2>
            {hasHistory && (
              <LinkButton
                label={isRaw ? "Show the conversation" : "Show the raw body"}
                onClick={() => {
                  showsRawBody.value = !isRaw;
                }}
              />
            )}
            <LinkButton
              label={isRaw && isClipped ? "Open the full body" : "Open in an editor"}
              onClick={action("openText", target, "request")}
            />
          </div>
          {isRaw ? <pre class="request-body">{body}</pre> : <Conversation target={target} />}
        </section>
      )}
      <section>
        <h2>Request</h2>
        {line && <pre>{line}</pre>}
        <Facts rows={facts} />
        {body === undefined && (
          <p class="muted">
            This trace contains no request body. To check the token limit, the tools and the response format too, save
            the body next to the trace as <code>NAME.request.json</code>.
          </p>
        )}
        <Tools request={request} />
        {headers.length > 0 && <h2>Request headers</h2>}
        <Facts rows={headers} isCode />
        {status !== undefined && <h2>Response headers · HTTP {status}</h2>}
        <Facts rows={responseHeaders} isCode />
      </section>
    </div>
  );
}

function Tools({ request: { tools, schemaTarget } }: { request: RequestView }): JSX.Element {
  if (tools.length === 0) {
    return <LinkButton label="Check calls against a tools file…" onClick={action("chooseTools")} />;
  }
  return (
    <>
      <h2>Tools</h2>
      <p class="muted">
        The schemas are checked for{" "}
        <LinkButton label={schemaTarget} title="Choose another target" onClick={action("chooseSchemaTarget")} />
      </p>
      {tools.map(({ name, problems }, at) => (
        <div key={at} class="tool">
          <p>
            <code>{name}</code>{" "}
            {problems.length === 0 && (
              <span class="codicon codicon-check is-right" role="img" aria-label="no problem" />
            )}
          </p>
          {problems.map(({ severity, rule, message }, each) => (
            <p key={each} class="tool-problem">
              <SeverityIcon severity={severity} />
              <span>
                <Prose text={message} /> <span class="muted">{rule}</span>
              </span>
            </p>
          ))}
        </div>
      ))}
    </>
  );
}

function Facts({ rows, isCode }: { rows: readonly [string, string][]; isCode?: boolean }): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <dl class={isCode ? "facts code" : "facts"}>
      {rows.map(([name, value], at) => (
        <Fragment key={at}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
