import { batch } from "@preact/signals";
import type { JSX } from "preact";
import type { DocumentInfo } from "../core/view/host";
import type { Overview, Target, TraceSummary } from "../core/view/types";
import { ExchangeList } from "./exchange-list";
import { Header } from "./header";
import { host, useHost } from "./host";
import { Lab } from "./lab";
import { Button, Icon } from "./parts/controls";
import { Request } from "./request";
import { exchange, parsers, position, tab } from "./state";
import { Footer, Notices } from "./status";
import { useStepper } from "./stepper";
import { Stream } from "./stream/stream";
import { Timing } from "./timing";
import { Toolbar } from "./toolbar";

interface TraceProps {
  summary: TraceSummary;
  info: DocumentInfo;
}

export function App(): JSX.Element | null {
  const summary = useHost("summary", []);
  const info = useHost("info", []);
  if (!summary || !info) return null;
  if (info.isLab) {
    return (
      <div class="app">
        <main>
          <Lab info={info} exchange={0} choices={[]} />
        </main>
      </div>
    );
  }
  return (
    <div class="app">
      {summary.exchangeCount > 0 ? <Trace summary={summary} info={info} /> : <Nothing summary={summary} info={info} />}
      {summary.form !== "" && (summary.exchangeCount > 0 || !summary.error || summary.skippedCount > 0) && (
        <Footer summary={summary} hasFile={info.hasFile} />
      )}
    </div>
  );
}

function Trace({ summary, info }: TraceProps): JSX.Element {
  const index = Math.min(exchange.value ?? summary.firstOfInterest, summary.exchangeCount - 1);
  const choice = parsers.value ?? summary.suggestedParsers;
  const target: Target = { exchange: index, parsers: choice?.reasoning || choice?.tool ? choice : undefined };
  const overview = useHost("overview", [target]);
  const select = (next: number): void =>
    batch(() => {
      exchange.value = next;
      position.value = undefined;
    });
  return (
    <>
      {summary.exchangeCount > 1 && <ExchangeList count={summary.exchangeCount} selected={index} onSelect={select} />}
      {overview && <ExchangeView key={index} summary={summary} info={info} target={target} overview={overview} />}
    </>
  );
}

function ExchangeView({
  summary,
  info,
  target,
  overview,
}: TraceProps & { target: Target; overview: Overview }): JSX.Element {
  const stepper = useStepper(target, overview, position, summary.progress !== undefined && overview.isOpen);
  return (
    <main>
      <Header stepper={stepper} info={info} />
      <Toolbar overview={overview} target={target} info={info} />
      <Notices error={summary.error} notes={overview.notes} />
      {tab.value === "Stream" && <Stream stepper={stepper} hasFile={info.hasFile} />}
      {tab.value === "Request" && <Request target={target} />}
      {tab.value === "Parser lab" && (
        <Lab info={info} exchange={Number(target.exchange)} choices={overview.verdicts.map(({ choice }) => choice)} />
      )}
      {tab.value === "Timing" && <Timing stepper={stepper} />}
    </main>
  );
}

function Nothing({ summary: { error }, info }: TraceProps): JSX.Element {
  return (
    <main class="nothing">
      <Icon name={error ? "circle-slash" : "pulse"} />
      <h1>{error ? "Nothing to inspect" : info.canCancel ? "Reading…" : "Nothing was read"}</h1>
      {error && <p>{error}</p>}
      {error && info.hasFile && <Button label="Open as text" onClick={() => host.showInFile(1)} />}
      {info.canCancel && <Button label="Cancel" onClick={() => host.cancel()} />}
    </main>
  );
}
