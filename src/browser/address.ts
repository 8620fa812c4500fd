import { batch } from "@preact/signals";
import { exchange, position, type StateStore, TAB_GROUPS, type Tab, tab } from "../webview/state";

/** Browsers refuse an address that changes too often. */
const WRITE_DELAY_MS = 100;

/** Reads `#exchange=8&event=12&tab=Changes`. Exchanges count from 1, as in `FILE#N`. */
function readAddress(): { exchange?: number; position?: number; tab: Tab } {
  const members = new URLSearchParams(location.hash.slice(1));
  const count = (name: string): number | undefined =>
    /^[1-9]\d*$/.test(members.get(name) ?? "") ? Number(members.get(name)) : undefined;
  const [number, position] = [count("exchange"), count("event")];
  const tabs: readonly Tab[] = Object.values(TAB_GROUPS).flat();
  return {
    exchange: number === undefined ? undefined : number - 1,
    position,
    tab: tabs.find((name) => name === members.get("tab")) ?? "Stream",
  };
}

/** Keeps the open exchange, event and tab in the page's address, so that a link can point at them. */
export function createAddressStore(): StateStore {
  let isDue = false;
  addEventListener("hashchange", () => {
    const wanted = readAddress();
    batch(() => {
      exchange.value = wanted.exchange;
      position.value = wanted.position;
      tab.value = wanted.tab;
    });
  });
  const write = (): void => {
    isDue = false;
    const members = new URLSearchParams();
    if (exchange.value !== undefined) members.set("exchange", `${exchange.value + 1}`);
    if (typeof position.value === "number") members.set("event", `${position.value}`);
    if (tab.value !== "Stream") members.set("tab", tab.value);
    const address = Object.assign(new URL(location.href), { hash: `${members}` });
    // Going from the run to an exchange, or to another exchange, is a step that Back undoes.
    history[readAddress().exchange === exchange.value ? "replaceState" : "pushState"](null, "", address);
  };
  return {
    getState: readAddress,
    setState() {
      if (!isDue) setTimeout(write, WRITE_DELAY_MS);
      isDue = true;
    },
  };
}
