import type { AssistantMessage } from "../apis/request";
import type { Choice } from "./model";

/** What a choice says, in the form that a later request's history has. */
export function messageOfChoice(choice: Choice | undefined): AssistantMessage {
  return {
    content: choice?.content?.text.toString() ?? "",
    reasoning: choice?.reasoning?.text.toString() ?? "",
    calls: (choice?.calls ?? []).map(({ id, type, name, args, restatedArguments }) => ({
      id,
      type,
      name,
      arguments: restatedArguments ?? args.text.toString(),
    })),
    signatures: (choice?.blocks ?? []).map(({ signature }) => signature).filter(Boolean),
  };
}
