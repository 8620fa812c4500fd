/** The pieces of the small conversations that test a template. Each text is a marker that no template has. */
import type { SampleMessage } from "../../apis/prompts";

export const QUESTION = "Which parcel went to Quillon?";
export const ANSWER = "The parcel is in Marrowgate.";
export const REASONING = "The ledger should list the parcel.";
export const RESULT = "Shelf Vantor holds the parcel";

export const TOOL = {
  name: "track_parcel",
  description: "Looks up one parcel in the ledger.",
  parameters: {
    type: "object",
    properties: {
      depot: { type: "string", description: "The depot that took it in." },
      label: { type: "string", description: "The word on its wrapping." },
      weight: { type: "integer", description: "How heavy it is, in grams." },
    },
    required: ["depot"],
  },
};

/** The keys are in alphabetical order, which is the order that some servers put them in. */
export const CALL = { name: TOOL.name, arguments: { depot: "Harrowick", label: "Zephyrine", weight: 4817 } };

export const ASKED: SampleMessage = { role: "user", text: QUESTION };
export const ANSWERED: SampleMessage[] = [
  ASKED,
  { role: "assistant", text: ANSWER },
  { role: "user", text: "And who signed for it?" },
];
export const CALLED: SampleMessage[] = [ASKED, { role: "assistant", calls: [CALL] }, { role: "tool", text: RESULT }];
export const REASONED: SampleMessage[] = CALLED.map((message) =>
  message.calls ? { ...message, reasoning: REASONING } : message,
);
