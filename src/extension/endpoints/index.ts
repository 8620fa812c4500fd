import * as vscode from "vscode";
import { registerCommand } from "../commands";
import { addEndpoint, editEndpoint, removeEndpoint } from "./edit";
import { EndpointPicker } from "./picker";
import { Endpoints } from "./store";
import { type EndpointNode, EndpointTree } from "./tree";

export function registerEndpoints(context: vscode.ExtensionContext): EndpointPicker {
  const endpoints = new Endpoints(context);
  const tree = new EndpointTree(endpoints);
  context.subscriptions.push(
    vscode.window.registerTreeDataProvider("deltascope.endpoints", tree),
    endpoints.onDidChange(() => tree.refresh()),
  );
  registerCommand(context, "endpoints.add", () => addEndpoint(endpoints));
  // A click during a refresh of the view arrives without its item.
  registerCommand(context, "endpoints.edit", (node?: EndpointNode) => node && editEndpoint(endpoints, node));
  registerCommand(context, "endpoints.remove", (node?: EndpointNode) => node && removeEndpoint(endpoints, node));
  registerCommand(context, "endpoints.refresh", () => tree.refresh());
  return new EndpointPicker(endpoints, context.globalState);
}
