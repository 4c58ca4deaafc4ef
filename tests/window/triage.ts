import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { localIso } from "../../ui/src/common/format";
import { Archive } from "./support/archive";
import { useWindow } from "./support/suite";

function hoursAgo(hours: number) {
  const [date, time] = localIso(new Date(Date.now() - hours * 3_600_000)).split("T");
  return { date, time };
}

describe("triage", () => {
  const blank = () => 0.5;
  const session = useWindow(() =>
    Archive.withFilms(
      {
        id: "A1",
        name: "Abel^Ann",
        study: 1,
        ...hoursAgo(80),
        ward: "Ward 4B",
        indication: "Sudden breathlessness after a line",
        shade: blank,
      },
      { id: "B2", name: "Bührer^Bo", study: 2, ...hoursAgo(105), ward: "<b>ICU</b>", urgent: true, shade: blank },
      { id: "C3", name: "Cole^Cy", study: 3, ...hoursAgo(55), view: "LL", shade: blank },
    ),
  );

  test("a row shows its ward, its indication and how long it has waited", async () => {
    const { window } = session;
    await window.shows(".worklist .request", ["<b>ICU</b>", "", "Ward 4B", "Sudden breathlessness after a line"]);
    await window.shows(".worklist .waiting", ["waiting 4 d", "waiting 2 d", "waiting 3 d"]);
    await window.shows(".worklist .suspicion", []);
  });

  test("sorted by suspicion, a row says what is possible, or why it was not assessed", async () => {
    const { window } = session;
    await (await window.find(".worklist [aria-label=Order]")).sendKeys(Key.END);
    await window.shows(".worklist .order", "may still be abnormal");
    await window.shows(".worklist .suspicion[title='The picture is blank.']", ["Not assessed by the models"]);

    await window.alterAnswers(
      "worklist",
      `({ rows }) => rows.length === 1 && (rows[0].suspicion = { kind: "critical", finding: "pneumothorax", probability: 0.2 })`,
    );
    await window.fill(".search input", "Abel");
    await window.shows(".worklist .suspicion", ["Possible pneumothorax"]);
  });
});
