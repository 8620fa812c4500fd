import * as vscode from "vscode";

export interface Pick<Value> extends vscode.QuickPickItem {
  value: Value;
}

interface PickOptions<Value> {
  title: string;
  placeholder: string;
  items: Pick<Value>[];
  /** The item that stands for whatever the user has typed. */
  typed(text: string): Pick<Value>;
  /** Typed text is the value itself, and does not filter the list. */
  prefersTyped?: boolean;
}

/** Shows a list that also accepts free text. Returns undefined if the user cancels. */
export function pickOrType<Value>({
  title,
  placeholder,
  items,
  typed,
  prefersTyped,
}: PickOptions<Value>): Promise<Value | undefined> {
  const pick = vscode.window.createQuickPick<Pick<Value>>();
  Object.assign(pick, { title, placeholder, items, ignoreFocusOut: true });
  const withTyped = (text: string): Pick<Value>[] => {
    if (text.trim() === "" || items.some(({ label }) => label === text)) return items;
    const item = typed(text);
    // The editor ranks by label, so a label without the text comes after every listed match.
    const shown = prefersTyped
      ? item
      : { ...item, label: "$(edit)", description: `${item.label} (${item.description})` };
    return [...items, { ...shown, alwaysShow: true }];
  };
  pick.onDidChangeValue((text) => {
    pick.items = withTyped(text);
  });
  return new Promise((resolve) => {
    pick.onDidAccept(() => {
      // In a remote window, Enter can arrive before the list has been updated for the last keystroke.
      const selected = pick.selectedItems[0];
      const chosen =
        selected && items.includes(selected) ? selected : pick.value.trim() !== "" ? typed(pick.value) : undefined;
      if (!chosen) return;
      resolve(chosen.value);
      pick.hide();
    });
    pick.onDidHide(() => {
      resolve(undefined);
      pick.dispose();
    });
    pick.show();
  });
}
