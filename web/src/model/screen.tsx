import { Page } from "../parts/page";

export default function ModelScreen() {
  return <Page title="Model">{null}</Page>;
}
