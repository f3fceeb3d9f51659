import { Page } from "../parts/page";

export default function StartScreen() {
  return <Page title="Start">{null}</Page>;
}
