import { Page } from "../parts/page";

export default function EvaluationsScreen() {
  return <Page title="Evaluations">{null}</Page>;
}
