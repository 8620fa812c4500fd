import { describe, expect, it } from "vitest";
import { eventsOf, messageOf, messagesSse, textBlock, toolUse } from "../../../support/native";
import { responsesStream } from "../../../support/streams";
import { answers, paste, read, reasons, rulesOf, streamOf } from "./support";

const chat = streamOf("Good", " morning.");
const messages = messagesSse(eventsOf(messageOf([textBlock("Good morning."), toolUse("f", { a: 1 })], "tool_use")));
const STREAMS = [
  ["Chat Completions", chat],
  ["Messages", messages],
  ["Responses", responsesStream(["Good", " morning."])],
];

const findingsOf = (report) => report.exchanges.flatMap(({ findings }) => findings);
const blamed = (report) => findingsOf(report).filter(({ culprit }) => culprit !== "unknown");
const withoutFirstEvent = (body) => body.slice(body.indexOf("\n\n") + 2);

describe.each(STREAMS)("a copy of a sound %s stream", (_api, body) => {
  it.each([" ", "", "\\n", "<br>", "\n\n"])("is read whole with %j for each line break", async (joiner) => {
    const report = await paste(body.replaceAll("\n", joiner));
    expect(answers(report)).toEqual(answers(await paste(body)));
    expect(rulesOf(report)).toEqual([]);
  });

  it("says that its line breaks were taken to be lost", async () => {
    expect(reasons(await paste(body.replaceAll("\n", " ")))).toContain("Several events stand on one line");
  });

  it("is one response with nobody to blame, wherever in its first event it starts", async () => {
    for (let start = 0; start <= body.indexOf("\n\n") + 2; start++) {
      const report = await paste(body.slice(start));
      expect([start, report.exchanges.length, blamed(report)]).toEqual([start, 1, []]);
    }
  });
});

describe.each([
  ["chunk/role-missing", withoutFirstEvent(chat), "start"],
  ["messages/event-order", withoutFirstEvent(messages), "start"],
  ["transport/missing-done", chat.replace("data: [DONE]\n\n", ""), "end"],
])("%s", (rule, body, end) => {
  it("names no culprit in a copy", async () => {
    const message = expect.stringContaining(`its ${end} may have been left out`);
    expect(findingsOf(await paste(body))).toMatchObject([{ rule, culprit: "unknown", message }]);
  });

  it.each(["-", "response.sse"])("is the server's fault in %s", async (name) => {
    expect(findingsOf(await paste(body, { name }))).toMatchObject([{ rule, culprit: "server" }]);
  });
});

it.each(["-", "response.sse"])("blames the server for events on one line in %s", async (name) => {
  const report = await paste(chat.replaceAll("\n", "\\n"), { name });
  expect(findingsOf(report)).toMatchObject([{ rule: "transport/bad-json", culprit: "server" }]);
});

it.each([
  ["clipboard", "unknown"],
  ["response.sse", "server"],
])("gives Messages without any event: line in %s the culprit %s", async (name, culprit) => {
  const report = await paste(messages.replace(/^event:.*\n/gm, ""), { name });
  expect(findingsOf(report)).toMatchObject([{ rule: "messages/event-name", culprit }]);
});

it("blames the server for one missing event: line in a copy", async () => {
  const report = await paste(messages.replace("event: content_block_stop\n", ""));
  expect(blamed(report)).toMatchObject([{ rule: "messages/event-name", culprit: "server" }]);
});

it("names no culprit if a copy with two choices lacks its first event", async () => {
  const report = await paste(withoutFirstEvent(read("recordings/llama.cpp/two-choices.sse")));
  expect(findingsOf(report)[0]).toMatchObject({ rule: "chunk/role-missing", culprit: "unknown" });
});

it("blames the server for a block that never opens in the middle of a copy", async () => {
  const report = await paste(messages.replace(/event: content_block_start\n.*\n\n/, ""));
  expect(blamed(report)).toMatchObject([{ rule: "messages/block-not-open", culprit: "server" }]);
});
