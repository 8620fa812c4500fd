import type { JSX } from "preact";
import { type ParserChoice, START_STATES } from "../core/parsers/types";
import type { DocumentInfo } from "../core/view/host";
import { Select, SeverityIcon } from "./parts/controls";

interface Props {
  names: DocumentInfo["parsers"];
  choice: ParserChoice;
  onChange(choice: ParserChoice): void;
}

export function ParserPickers({ names, choice, onChange }: Props): JSX.Element {
  const picker = (label: string, field: keyof ParserChoice, none: string, options: readonly string[]): JSX.Element => {
    const value = choice[field] ?? "";
    // The list lacks a name with a tokenizer's suffix, and a format of the user's that no longer exists.
    const unlisted = value === "" || options.includes(value) ? [] : [value];
    return (
      <Select
        label={label}
        isBare
        value={value}
        options={[{ value: "", text: none }, ...unlisted, ...options]}
        onChange={(chosen) => onChange({ ...choice, [field]: chosen || undefined })}
      />
    );
  };
  const missing = (["reasoning", "tool"] as const).flatMap((kind) => {
    const name = choice[kind];
    return !name || [name, name.split(":")[0]].some((each) => names[kind].includes(each as string)) ? [] : name;
  });
  return (
    <span class="group pickers">
      <span class="muted">Parse</span>
      {picker("Reasoning parser", "reasoning", "reasoning: off", names.reasoning)}
      {picker("Tool parser", "tool", "tools: off", names.tool)}
      {choice.reasoning && picker("Start", "start", "start: by the prompt", START_STATES)}
      {[...new Set(missing)].map((name) => (
        <span key={name} class="missing-format" role="status">
          <SeverityIcon severity="warning" /> “{name}” was not loaded from the formats file, so it is off.
        </span>
      ))}
    </span>
  );
}
