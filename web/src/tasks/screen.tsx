import { Page } from "../parts/page";

export default function TasksScreen() {
  return <Page title="Tasks">{null}</Page>;
}
