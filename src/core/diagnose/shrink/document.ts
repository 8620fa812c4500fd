import { type Node, parseTree } from "jsonc-parser";

/** New text for some nodes of a JSON document. Null removes a member or an item. */
export type Edits = ReadonlyMap<Node, string | null>;

/** A request body that can be printed with parts removed. All that stays is as written, long numbers included. */
export class EditableJson {
  readonly root: Node;

  constructor(private readonly text: string) {
    this.root = parseTree(text) as Node;
  }

  print(edits: Edits, node: Node = this.root): string {
    const edited = edits.get(node);
    if (typeof edited === "string") return edited;
    if (node.type !== "object" && node.type !== "array") return this.sourceOf(node);
    const parts = childrenOf(node, edits).map((child) => {
      const key = child.parent?.type === "property" ? `${this.sourceOf(child.parent.children?.[0] as Node)}:` : "";
      return key + this.print(edits, child);
    });
    return node.type === "object" ? `{${parts.join(",")}}` : `[${parts.join(",")}]`;
  }

  private sourceOf({ offset, length }: Node): string {
    return this.text.slice(offset, offset + length);
  }
}

/** The values of an object, or the items of a list, that have not been removed. */
export function childrenOf({ type, children = [] }: Node, edits: Edits): Node[] {
  const values = type === "object" ? children.map((member) => member.children?.[1] as Node) : children;
  return values.filter((value) => edits.get(value) !== null);
}

/** The name of the member that a node is the value of. */
export function nameOfNode({ parent }: Node): string {
  return parent?.type === "property" ? parent.children?.[0]?.value : "";
}
