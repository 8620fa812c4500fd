import type { Resource } from "../refs";

/** The dynamic anchors that are in force: for each name, that of the outermost resource on the way to a schema. */
export class DynamicScope {
  private readonly entered = new Map<Resource, DynamicScope>();

  constructor(readonly anchors: ReadonlyMap<string, unknown> = new Map()) {}

  /** The same scope, unless the resource brings a new name. */
  enter(resource: Resource): DynamicScope {
    if (resource.dynamicAnchors.size === 0) return this;
    let scope = this.entered.get(resource);
    if (!scope) {
      const anchors = new Map([...resource.dynamicAnchors, ...this.anchors]);
      scope = anchors.size === this.anchors.size ? this : new DynamicScope(anchors);
      this.entered.set(resource, scope);
    }
    return scope;
  }
}
