import { Page } from "../parts/page";

export default function DoctorScreen() {
  return <Page title="Doctor">{null}</Page>;
}
