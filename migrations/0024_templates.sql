-- Templates that go through the whole chest, with pick-lists. One that a site has changed, deleted or named alike is left alone.
CREATE TEMP TABLE systems AS SELECT
    'Lungs: [Clear. | Basal atelectasis. | Pulmonary edema. | Bilateral airspace opacity.]' || char(10)
    || 'Pleura: [No effusion or pneumothorax. | Left effusion. | Right effusion. | Bilateral effusions.]' || char(10)
    || 'Heart: [Normal size. | Enlarged. | Not assessable.]' || char(10)
    || 'Mediastinum: [Normal. | Widened.]' || char(10)
    || 'Bones: [No acute abnormality. | Degenerative change.]' AS lines;

UPDATE templates SET findings = findings || char(10) || (SELECT lines FROM systems)
WHERE name = 'Intensive care'
    AND findings = 'Airway: [tube and its distance from the carina].' || char(10) || 'Lines: [each with its tip].' || char(10)
        || 'Drains and enteric tubes: [each with its position].';

INSERT OR IGNORE INTO templates
SELECT 'Chest, by system', 'Tubes and lines: [describe, or none]' || char(10) || lines, '', 0 FROM systems;

DROP TABLE systems;
