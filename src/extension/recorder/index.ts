import * as vscode from "vscode";
import { registerCommand } from "../commands";
import type { EndpointPicker } from "../endpoints/picker";
import { type Address, originOf } from "../endpoints/store";
import type { TraceEditor } from "../panel/editor";
import type { RecentTrace, RecentTraces } from "../send/recent";
import { Recording } from "./recording";
import { Replay } from "./replay";
import { Service } from "./service";

export function registerRecording(
  context: vscode.ExtensionContext,
  editor: TraceEditor,
  picker: EndpointPicker,
  recent: RecentTraces,
): void {
  const service = new Service(context, "recorder");
  let recording: Recording | undefined;

  const start = async (given?: Address): Promise<boolean> => {
    const upstream = given ?? (await picker.pickAddress({ title: "Start Recording" }));
    if (!upstream) return false;
    const next = new Recording(upstream, editor, recent, (progress) => service.showProgress(progress));
    await service.start(originOf(upstream), (port) => next.listen(port));
    recording = next;
    await next.show();
    return true;
  };

  registerCommand(context, "recorder.start", async () => (await start()) && service.announce());
  registerCommand(context, "endpoints.record", async (node: Address) => (await start(node)) && service.announce());
  registerCommand(context, "recorder.stop", () => service.stop());
  registerCommand(context, "recorder.openTerminal", async () => {
    if (service.isRunning || (await start())) service.openTerminal();
  });
  registerCommand(context, "recorder.menu", () =>
    service.showMenu([
      { label: "$(pulse) Show Recording", run: () => recording?.show() },
      { label: "$(debug-stop) Stop Recording", run: () => service.stop() },
    ]),
  );
}

export function registerReplay(context: vscode.ExtensionContext): Replay {
  const service = new Service(context, "replay");
  const replay = new Replay(service);
  registerCommand(context, "replay.start", (uri?: vscode.Uri) => replay.startFile(uri));
  registerCommand(
    context,
    "recent.replay",
    (trace?: RecentTrace) => trace && replay.startFile(vscode.Uri.file(trace.path)),
  );
  registerCommand(context, "replay.stop", () => service.stop());
  registerCommand(context, "replay.menu", () =>
    service.showMenu([{ label: "$(debug-stop) Stop Replay", run: () => service.stop() }]),
  );
  return replay;
}
