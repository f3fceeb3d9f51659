import { Page } from "../parts/page";

export default function KnowledgeScreen() {
  return <Page title="Knowledge">{null}</Page>;
}
