-- Predicts Survived by 4 rules: the first match wins. For SQLite.
-- Written by ruletree 0.1.0 from the model with this SHA-256 fingerprint:
-- 5d8c36f2cf795a01f0fe1c592e6672b0e434c3194eff843e832d7f41bbc8027a
SELECT
  t.*,
  (
    SELECT CASE
      -- Rule 1: 18 rows, support 2.7%, confidence 77.8%
      WHEN `Sex` = 'male' AND `Age` <= 6.5 THEN 'survived'
      -- Rule 2: 128 rows, support 19.2%, confidence 93.8%
      WHEN `Sex` = 'female' AND `Pclass` <= 2.5 THEN 'survived'
      -- Rule 3: 64 rows, support 9.6%, confidence 64.1%
      WHEN `Sex` = 'female' AND `Fare` <= 23.4 AND (`Age` <= 27.5 OR `Age` IS NULL) THEN 'survived'
      -- Rule 4: 458 rows, support 68.6%, confidence 82.3%
      ELSE 'died'
    END
    FROM (
      -- Each input as the model reads it, whatever the type of its column.
      -- A number may be stored as one or as text. Other text is missing, or an error by json_extract.
      SELECT
        COALESCE(CASE WHEN +t.`Pclass` <= 9e999 THEN t.`Pclass`
                      WHEN t.`Pclass` = CAST(t.`Pclass` AS NUMERIC) THEN CAST(t.`Pclass` AS REAL)
                      WHEN LOWER(TRIM(t.`Pclass`, ' +-')) IN ('inf', 'infinity') THEN IIF(t.`Pclass` LIKE '%-%', -9e999, 9e999)
                      WHEN LOWER(TRIM(t.`Pclass`)) NOT IN ('', '?', 'na', 'n/a', 'null', 'nan', '-', 'nat', '#n/a', '<na>', '\n') THEN json_extract('0', 'not a number: ' || t.`Pclass`) END, 3) AS `Pclass`,
        CASE WHEN TRIM(t.`Sex`) IN ('female', 'male') THEN TRIM(t.`Sex`) ELSE 'male' END AS `Sex`,
        CASE WHEN +t.`Age` <= 9e999 THEN t.`Age`
             WHEN t.`Age` = CAST(t.`Age` AS NUMERIC) THEN CAST(t.`Age` AS REAL)
             WHEN LOWER(TRIM(t.`Age`, ' +-')) IN ('inf', 'infinity') THEN IIF(t.`Age` LIKE '%-%', -9e999, 9e999)
             WHEN LOWER(TRIM(t.`Age`)) NOT IN ('', '?', 'na', 'n/a', 'null', 'nan', '-', 'nat', '#n/a', '<na>', '\n') THEN json_extract('0', 'not a number: ' || t.`Age`) END AS `Age`,
        COALESCE(CASE WHEN +t.`Fare` <= 9e999 THEN t.`Fare`
                      WHEN t.`Fare` = CAST(t.`Fare` AS NUMERIC) THEN CAST(t.`Fare` AS REAL)
                      WHEN LOWER(TRIM(t.`Fare`, ' +-')) IN ('inf', 'infinity') THEN IIF(t.`Fare` LIKE '%-%', -9e999, 9e999)
                      WHEN LOWER(TRIM(t.`Fare`)) NOT IN ('', '?', 'na', 'n/a', 'null', 'nan', '-', 'nat', '#n/a', '<na>', '\n') THEN json_extract('0', 'not a number: ' || t.`Fare`) END, 14.4542) AS `Fare`
      FROM (SELECT 1)
    ) x
  ) AS `prediction`
FROM `data` t
