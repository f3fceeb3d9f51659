import { Page } from "../parts/page";

export default function SchedulesScreen() {
  return <Page title="Schedules">{null}</Page>;
}
