// One process, so that the suites run one after another and share the demo patients.
import "./loop";
import "./worklist";
import "./timeline";
import "./viewing";
import "./maps";
import "./plan";
import "./report";
import "./export";
import "./settings";
import "./learning";
import "./published";
import "./pacs";
import "./trust";
import "./sharing";
import "./caption";
