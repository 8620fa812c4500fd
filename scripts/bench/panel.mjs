// The packaged extension in the real editor: large traces and prompts against small ones, and a fast live stream.
// After `npm run package`, `node scripts/bench/panel.mjs tokens prompt` runs only the named parts.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { startCodeServer } from "../rig/code-server.mjs";
import { startLlama } from "../rig/model-servers.mjs";
import { ROOT } from "../rig/system.mjs";
import { Workbench } from "../rig/workbench.mjs";
import { writeBlockMeter } from "./block-meter.mjs";
import { agentTurns, smallExchanges, writeErrorLog, writeExchanges } from "./make-run.mjs";
import { CLI, makeTrace, median, report, SEED, scratch } from "./measure.mjs";

const MOVES = 41;
const LIVE = { eventsPerSecond: 5000, seconds: 60 };

/** Runs in the panel: the milliseconds from each move until the page shows its result. */
async function timeMoves([kind, count]) {
  const list = document.querySelector(".events .list, .prompt-parts .list, .exchanges .list");
  const stream = document.querySelector(".stream, .prompt") ?? document.body;
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const click = (selector, share) => {
    const { left, width } = document.querySelector(".timeline .veil").getBoundingClientRect();
    const start = document.querySelector(selector).getBoundingClientRect().left;
    document
      .querySelector(selector)
      .dispatchEvent(new PointerEvent("pointermove", { buttons: 1, clientX: start + share * (left + width - start) }));
  };
  const moves = {
    step: () => press("ArrowLeft"),
    seek: (share) => click(".timeline", share),
    scroll: (share) => list.scrollTo(0, share * list.scrollHeight),
    "turn of the wheel": (_, move) => list.scrollBy(0, move % 4 < 2 ? 110 : -110),
    "jump to an unlikely token": () => press("u"),
    "jump to a part": (_, move) => list.querySelectorAll(".row")[(move * 7) % 20].click(),
    difference: () => document.querySelector('[aria-label^="Next exchange"]').click(),
  };
  const topRow = () => {
    const { left, top } = list.getBoundingClientRect();
    return document.elementFromPoint(left + 20, top + 5)?.closest(".row")?.id;
  };
  const results = {
    scroll: topRow,
    "turn of the wheel": topRow,
    "jump to a part": () => stream.querySelector(".prompt-run.selected")?.dataset.part,
    difference: () => document.querySelector(".changes")?.textContent,
  };
  const shown = results[kind] ?? (() => stream.dataset.event);
  const times = [];
  for (let move = 0; move < count; move++) {
    const [before, start] = [shown(), performance.now()];
    moves[kind](0.1 + ((move * 0.37) % 0.8), move);
    while (shown() === before || shown() === undefined)
      await new Promise((resolve, reject) => {
        window.setTimeout(() => reject(new Error(`A ${kind} showed nothing new.`)), 20_000);
        new MutationObserver((_, observer) => resolve(observer.disconnect())).observe(stream, {
          subtree: true,
          childList: true,
          attributes: true,
        });
      });
    await new Promise((resolve) => requestAnimationFrame(() => window.setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times;
}

/** The editor may not watch the folder yet when the first file is written. */
async function refreshExplorer(workbench) {
  await workbench.command("File: Focus on Files Explorer");
  await workbench.page.getByRole("button", { name: "Refresh Explorer" }).click();
}

async function timeFile(workbench, name, events, kinds = ["seek", "step", "scroll"]) {
  const opens = [];
  let panel;
  await refreshExplorer(workbench);
  for (let round = 0; round < 3; round++) {
    await workbench.closeEditors();
    const start = performance.now();
    await workbench.page.getByRole("treeitem", { name, exact: true }).click();
    panel = await workbench.panel(".event-row");
    opens.push(performance.now() - start);
  }
  await panel.locator(`.stream[data-event="${events}"]`).waitFor({ timeout: 600_000 });
  const times = { "first rows on screen": median(opens) };
  for (const kind of kinds) times[`a ${kind}`] = median(await panel.evaluate(timeMoves, [kind, MOVES]));
  return times;
}

/** A conversation of 20 messages, rendered and tokenized by llama-server. */
async function timePrompt(workbench, url, characters) {
  const messages = Array.from({ length: 20 }, (_, at) => ({
    role: at % 2 ? "user" : "assistant",
    content: Array.from({ length: characters / 20 / 10 }, (_, word) => `w${at}x${word}`.padEnd(9, "y")).join(" "),
  }));
  const name = `prompt-${characters}.sse`;
  makeTrace("text", 100, join(workbench.folder, name));
  workbench.write(`prompt-${characters}.request.json`, JSON.stringify({ model: "scripted", messages, stream: true }));
  const panel = await workbench.openTrace(name);
  const showTab = async (tab, selector) => {
    await panel.getByRole("button", { name: tab, exact: true }).click();
    await panel.locator(selector).first().waitFor();
  };
  await showTab("Prompt", ".page");
  await panel.getByRole("button", { name: "Get prompt" }).click();
  await workbench.chooseServer("Get Prompt", url);
  await panel.locator(".prompt-run").first().waitFor({ timeout: 300_000 });
  const opens = [];
  for (let round = 0; round < 7; round++) {
    await showTab("Stream", ".event-row");
    const start = performance.now();
    await showTab("Prompt", ".prompt-run");
    opens.push(performance.now() - start);
  }
  const jump = async () => median(await panel.evaluate(timeMoves, ["jump to a part", MOVES]));
  const times = { "opening the tab": median(opens), "a jump to a part": await jump() };
  await showTab("Tokens", ".prompt-piece.odd");
  await panel.locator(".part-row").nth(1).click();
  return { ...times, "the same with tokens": await jump() };
}

function reportRatios(label, small, large) {
  for (const [what, ms] of Object.entries(large))
    report(`${label}: ${what} (${ms.toFixed(0)} ms)`, ms / small[what], 2);
}

async function compareFiles(workbench, shape, events, kinds) {
  const times = [];
  for (const count of [1000, events]) {
    makeTrace(shape, count, join(workbench.folder, `${shape}-${count}.sse`));
    times.push(await timeFile(workbench, `${shape}-${count}.sse`, count, kinds));
  }
  reportRatios(`${shape}, ${events} events against 1000`, ...times);
}

/** An agent's run, with requests of about 0.1 MB. */
async function timeRun(workbench, meter, turns) {
  const name = `run-${turns}.llmtrace`;
  writeExchanges(join(workbench.folder, name), agentTurns(SEED, { turns, size: 160_000, turnsPerTask: 100 }));
  const [opens, loads] = [[], []];
  let panel;
  await refreshExplorer(workbench);
  meter.reset();
  for (let round = 0; round < 3; round++) {
    await workbench.closeEditors();
    const start = performance.now();
    await workbench.page.getByRole("treeitem", { name, exact: true }).click();
    panel = await workbench.panel(".exchanges .list .row");
    opens.push(performance.now() - start);
    await panel.locator(".about strong", { hasText: turns.toLocaleString("en") }).waitFor({ timeout: 600_000 });
    loads.push(performance.now() - start);
  }
  await setTimeout(2000);
  report(`a run of ${turns} turns: until loading ends`, median(loads), undefined, " ms");
  meter.report(`a run of ${turns} turns`, 2);
  const time = async (kind, count) => median(await panel.evaluate(timeMoves, [kind, count]));
  // Twenty rows fit on the screen, so the list is made short enough to scroll.
  await panel.locator(".exchanges .list").evaluate((list) => list.style.setProperty("max-height", "66px"));
  const wheel = await time("turn of the wheel", 21);
  const scroll = await time("scroll", 21);
  // A task has 100 turns, and its first has no difference to show. This is a turn early in one of the middle.
  await panel.locator(".exchanges .list").evaluate((list) => list.scrollTo(0, 0.52 * list.scrollHeight));
  await setTimeout(500);
  await panel.locator(".exchanges .list .row").first().dispatchEvent("click");
  await panel.getByRole("button", { name: "Next exchange" }).click();
  await panel.getByRole("button", { name: "Changes", exact: true }).click();
  await panel.locator(".changes").waitFor();
  return {
    "first rows on screen": median(opens),
    "a turn of the wheel": wheel,
    "a jump of the scroll bar": scroll,
    "a difference": await time("difference", 11),
  };
}

/** Opens a file of any kind. Gives the time until loading ends. */
async function timeLoad(workbench, meter, name) {
  await workbench.closeEditors();
  await refreshExplorer(workbench);
  await workbench.page.getByRole("treeitem", { name, exact: true }).click({ button: "right" });
  meter.reset();
  const start = performance.now();
  await workbench.chooseFromMenu("Inspect with Deltascope");
  const panel = await workbench.panel(".summary");
  await panel.getByRole("button", { name: "Cancel" }).waitFor({ state: "detached", timeout: 120_000 });
  const ms = performance.now() - start;
  await setTimeout(2000);
  await workbench.closeEditors();
  rmSync(join(workbench.folder, name));
  return ms;
}

/** Each large input, against a tenth of it. */
async function compareLoads(workbench, meter) {
  const stream = (shape) => (path, scale) => makeTrace(shape, 100_000 * scale, path);
  const run = (path, scale) => writeExchanges(path, agentTurns(SEED, { turns: 20 * scale, size: 1e6 }));
  const inputs = {
    "chat.sse": stream("text"),
    "call.sse": stream("tool-wide"),
    "responses.sse": stream("responses"),
    "messages.sse": stream("messages"),
    "ollama.sse": stream("ollama"),
    "gemini.sse": stream("gemini"),
    "run.llmtrace": run,
    "run.har": run,
    "run.yaml": run,
    "small.llmtrace": (path, scale) => writeExchanges(path, smallExchanges(SEED, 5000 * scale)),
    "gateway.log": (path, scale) => writeExchanges(path, smallExchanges(SEED, 520 * scale, 1000)),
    "error.log": (path, scale) => writeErrorLog(path, SEED, 10_000 * scale),
  };
  for (const [name, write] of Object.entries(inputs)) {
    const loads = [];
    for (const scale of [1, 10]) {
      write(join(workbench.folder, `${scale}-${name}`), scale);
      loads.push(await timeLoad(workbench, meter, `${scale}-${name}`));
    }
    const [small, large] = loads;
    report(`${name}: until loading ends (${large.toFixed(0)} ms), over a tenth of it`, large / small, 12);
    meter.report(name, 2);
  }
}

/** The same stream in the editor and as an exported page. */
async function comparePage(workbench) {
  const trace = makeTrace("text", 100_000, join(workbench.folder, "page.sse"));
  const { "a seek": seek, "a step": step } = await timeFile(workbench, "page.sse", 100_000, ["seek", "step"]);
  const path = join(scratch, "page.html");
  writeFileSync(path, execFileSync(process.execPath, [CLI, "inspect", "--format", "html", trace], { maxBuffer: 1e8 }));
  const page = await workbench.page.context().newPage();
  await page.goto(pathToFileURL(path).href);
  await page.locator('.stream[data-event="100000"]').waitFor();
  const time = async (kind) => median(await page.evaluate(timeMoves, [kind, MOVES]));
  const times = { "a seek": await time("seek"), "a step": await time("step") };
  reportRatios("the HTML page against the editor", { "a seek": seek, "a step": step }, times);
  await page.close();
}

async function timeLiveStream(workbench, meter) {
  let started;
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return response.writeHead(404).end();
    started = Date.now();
    for (let sent = 0; sent < LIVE.eventsPerSecond * LIVE.seconds && !response.destroyed; await setTimeout(1)) {
      for (; sent < ((Date.now() - started) * LIVE.eventsPerSecond) / 1000; sent++) {
        response.write(`data: {"choices":[{"index":0,"delta":{"role":"assistant","content":" w${sent % 997}"}}]}\n\n`);
      }
    }
    return response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  await workbench.closeEditors();
  await workbench.command("Deltascope: Send Request");
  await workbench.answer("Send Request: Server", `127.0.0.1:${server.address().port}`);
  await workbench.answer("API Key for", "");
  await workbench.answer("Send Request: Model", "bench");
  await workbench.answer("Send Request: Prompt", "Go.");
  meter.reset();
  const panel = await workbench.panel(".event-row");
  const lags = [];
  while (Date.now() - started < (LIVE.seconds - 1) * 1000) {
    const [now, event] = await panel.evaluate(() => [
      Date.now(),
      Number(document.querySelector(".stream").dataset.event),
    ]);
    lags.push(now - started - (event * 1000) / LIVE.eventsPerSecond);
    await setTimeout(250);
  }
  const sixth = Math.floor(lags.length / 6);
  report(
    "live, 5,000 events a second: lag, last 10 s against first",
    median(lags.slice(-sixth)) / median(lags.slice(0, sixth)),
    1.5,
  );
  meter.report("live, 5,000 events a second", LIVE.seconds);
  server.closeAllConnections();
  server.close();
}

/** The median time from a key to its character on screen, in a tools file that is being checked. */
async function timeTyping(workbench, count) {
  const parameters = { type: "object", properties: { kg: { type: "float" }, to: { type: "string" } } };
  const tools = Array.from({ length: count }, (_, at) => ({ description: "", name: `ship_${at}`, parameters }));
  const { page } = workbench;
  workbench.write(`${count}.tools.json`, JSON.stringify(tools, null, 2));
  await workbench.closeEditors();
  await workbench.openFile(`${count}.tools.json`);
  await page.locator(".squiggly-error").first().waitFor();
  await page.locator(".view-line").filter({ hasText: "description" }).first().click();
  for (const key of ["End", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
  const times = [];
  for (let length = 1; length <= MOVES; length++) {
    const start = performance.now();
    await page.keyboard.type("x");
    await page.waitForFunction(
      (text) => document.querySelector(".view-lines").textContent.includes(text),
      "x".repeat(length),
    );
    times.push(performance.now() - start);
    // Some pauses are long enough for a check to start.
    await setTimeout((length % 5) * 100);
  }
  await workbench.command("File: Revert File");
  return median(times);
}

const meter = writeBlockMeter();
const editor = await startCodeServer({ vsix: join(ROOT, "deltascope.vsix") });
const workbench = await Workbench.open(editor.url, {}, { paths: { extensionDevelopmentPath: meter.folder } });
const PARTS = {
  async events() {
    await compareFiles(workbench, "text", 1_000_000);
    // 250,000 events of `tool` and of `tool-wide` make an argument of about 1 MB.
    for (const shape of ["tool", "tool-wide"]) await compareFiles(workbench, shape, 250_000);
  },
  tokens: () => compareFiles(workbench, "logprobs", 1_000_000, ["seek", "step", "scroll", "jump to an unlikely token"]),
  async prompt() {
    const llama = await startLlama();
    try {
      const [small, large] = [
        await timePrompt(workbench, llama.url, 20_000),
        await timePrompt(workbench, llama.url, 1_000_000),
      ];
      reportRatios("a prompt of 1,000,000 characters against 20,000", small, large);
    } finally {
      await llama.stop();
    }
  },
  async runs() {
    const [few, many] = [await timeRun(workbench, meter, 20), await timeRun(workbench, meter, 2000)];
    reportRatios("a run of 2,000 turns against 20", few, many);
  },
  loads: () => compareLoads(workbench, meter),
  page: () => comparePage(workbench),
  async typing() {
    const [few, many] = [await timeTyping(workbench, 100), await timeTyping(workbench, 1000)];
    report("a key in a file of 1,000 tools against 100", many / few, 2);
  },
  live: () => timeLiveStream(workbench, meter),
};
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name]();
} finally {
  await workbench.close();
  await editor.stop();
}
