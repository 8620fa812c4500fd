import type { JSX } from "preact";
import { type ParserChoice, START_STATES } from "../core/parsers/types";
import type { DocumentInfo } from "../core/view/host";
import { Select } from "./parts/controls";

interface Props {
  names: DocumentInfo["parsers"];
  choice: ParserChoice;
  onChange(choice: ParserChoice): void;
}

export function ParserPickers({ names, choice, onChange }: Props): JSX.Element {
  const picker = (label: string, field: keyof ParserChoice, none: string, options: readonly string[]): JSX.Element => (
    <Select
      label={label}
      isBare
      value={choice[field] ?? ""}
      options={[{ value: "", text: none }, ...options]}
      onChange={(value) => onChange({ ...choice, [field]: value || undefined })}
    />
  );
  return (
    <span class="group pickers">
      <span class="muted">Parse</span>
      {picker("Reasoning parser", "reasoning", "reasoning: off", names.reasoning)}
      {picker("Tool parser", "tool", "tools: off", names.tool)}
      {choice.reasoning && picker("Start", "start", "start: by the prompt", START_STATES)}
    </span>
  );
}
