import { expect, it } from "vitest";
import { exchangeJson } from "../../src/core/report/json";
import { TraceView } from "../../src/core/view/trace-view";
import { load } from "../support/inspect";
import { chat, chatRequest, finish, text } from "../support/streams";

const entry = (at) => ({
  request: {
    method: "POST",
    url: "http://host/v1/chat/completions",
    postData: { text: JSON.stringify(chatRequest({ messages: [{ role: "user", content: `Question q${at}` }] })) },
  },
  response: { status: 200, content: { text: chat(text(`Answer ${at}.`), finish(at === 777 ? "eos" : "stop")) } },
});
const har = (entries) => JSON.stringify({ log: { entries } }, null, 1);

it("lists, searches and opens the exchanges of a large recording that it does not keep in memory", async () => {
  const inspection = await load(har(Array.from({ length: 1000 }, (_, at) => entry(at))));
  const view = new TraceView(inspection, { muted: [] });
  expect([inspection.count, inspection.exchanges.length]).toEqual([1000, 300]);
  expect(view.summary().firstOfInterest).toBe(777);
  expect(view.exchanges("question q999", 0, 5).rows).toMatchObject([
    { index: 999, prompt: "Question q999", finish: "stop" },
  ]);
  expect((await view.step({ exchange: 999 }, 2)).frame.text).toContain("Answer 999.");

  const [alone] = (await load(har([entry(777)]))).exchanges;
  const withoutLines = (exchange) =>
    JSON.stringify(exchangeJson(exchange), (key, value) => (key === "line" ? undefined : value));
  expect(withoutLines(await inspection.at(777))).toBe(withoutLines(alone));
});
