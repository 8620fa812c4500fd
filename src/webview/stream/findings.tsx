import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatNumber } from "../../core/util/words";
import type { FindingView } from "../../core/view/types";
import { Icon, SeverityIcon } from "../parts/controls";
import { reveal } from "../parts/hooks";
import { Prose } from "../parts/text";
import type { Stepper } from "../stepper";

export function Findings({ stepper }: { stepper: Stepper }): JSX.Element {
  const { findings, findingCount, unchecked, isOpen } = stepper.overview;
  const nothing = isOpen
    ? "None so far."
    : unchecked.length > 0
      ? "None in the parts that were checked."
      : "No problems found.";
  const ref = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    reveal(ref.current?.querySelector("[aria-current=true]"));
  }, [stepper.event]);
  return (
    <section ref={ref} class="findings" aria-label="Findings">
      <h2>Findings</h2>
      {findings.length === 0 && <p class="muted">{nothing}</p>}
      {findings.map((finding, at) => (
        <Entry key={at} finding={finding} stepper={stepper} />
      ))}
      {findingCount > findings.length && (
        <p class="muted">And {formatNumber(findingCount - findings.length)} more, which the report lists.</p>
      )}
      {unchecked.length > 0 && <h2>Not checked</h2>}
      {unchecked.map(({ what, why, isUnread }, at) => (
        <p key={at} class="unchecked">
          {isUnread ? <SeverityIcon severity="error" /> : <Icon name="circle-slash" />}
          <span>
            {what} <span class="muted">{why}</span>
          </span>
        </p>
      ))}
    </section>
  );
}

function Entry({ finding, stepper }: { finding: FindingView; stepper: Stepper }): JSX.Element {
  const { rule, severity, event, choice, summary, message, blame, breaks, advice } = finding;
  const isCurrent = event === stepper.event;
  const place = event > 0 ? `event ${formatNumber(event)}` : stepper.overview.eventCount > 0 ? "request" : "no event";
  return (
    <div class="finding" aria-current={isCurrent}>
      <button type="button" class="finding-head" onClick={() => event > 0 && stepper.seek(event)}>
        <SeverityIcon severity={severity} />
        <span class="finding-summary">{summary}</span>
        <span class="finding-place muted">
          {place}
          {stepper.overview.verdicts.length > 1 && choice !== undefined && ` · choice ${choice}`} · {rule}
        </span>
      </button>
      {(isCurrent || event === 0) && (
        <div class="finding-body">
          <p>
            <Prose text={message} />
          </p>
          <dl>
            <dt>Cause</dt>
            <dd class="sentence">{blame}.</dd>
            <dt>Do</dt>
            <dd>{advice}</dd>
            <dt>Breaks</dt>
            <dd>{breaks}</dd>
          </dl>
        </div>
      )}
    </div>
  );
}
