import { Page } from "../parts/page";

export default function ServersScreen() {
  return <Page title="Servers">{null}</Page>;
}
