-- Predicts Survived by 4 rules: the first match wins. For SQLite.
-- Written by ruletree 0.1.0 from the model with this SHA-256 fingerprint:
-- a9d0690ebefd8519698e281abf450d77496f332da9a3b13afa07569041593de0
SELECT
  routed.*,
  rules.`prediction`,
  rules.`probability_died`,
  rules.`probability_survived`
FROM (
  SELECT
    t.*,
    (
      SELECT CASE
        -- Rule 1: 18 rows, support 2.7%, confidence 77.8%, probability 64.2%
        WHEN `Sex` = 'male' AND `Age` <= 6.5 THEN 1
        -- Rule 2: 128 rows, support 19.2%, confidence 93.8%
        WHEN `Sex` = 'female' AND `Pclass` <= 2.5 THEN 2
        -- Rule 3: 64 rows, support 9.6%, confidence 64.1%, probability 63.3%
        WHEN `Sex` = 'female' AND `Fare` <= 23.4 AND (`Age` <= 27.5 OR `Age` IS NULL) THEN 3
        -- Rule 4: 458 rows, support 68.6%, confidence 82.3%, probability 81.8%
        ELSE 4
      END
      FROM (
        -- Each input as the model reads it, whatever the type of its column.
        -- A number may be stored as one or as text. Other text is missing, or an error by json_extract.
        -- Text is compared in lower case.
        SELECT
          COALESCE(CASE WHEN +t.`Pclass` <= 9e999 THEN t.`Pclass`
                        WHEN t.`Pclass` = CAST(t.`Pclass` AS NUMERIC) THEN CAST(t.`Pclass` AS REAL)
                        WHEN LOWER(TRIM(t.`Pclass`, ' +-')) IN ('inf', 'infinity') THEN IIF(t.`Pclass` LIKE '%-%', -9e999, 9e999)
                        WHEN LOWER(TRIM(t.`Pclass`)) NOT IN ('', '?', 'na', 'n/a', 'null', 'nan', '-', 'nat', '#n/a', '<na>', '\n') THEN json_extract('0', 'not a number: ' || t.`Pclass`) END, 3) AS `Pclass`,
          CASE WHEN LOWER(TRIM(t.`Sex`)) IN ('female', 'male') THEN LOWER(TRIM(t.`Sex`))
               ELSE 'male' END AS `Sex`,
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
    ) AS `rule_id`
  FROM `data` t
) routed
LEFT JOIN (SELECT column1 AS `rule_id`, column2 AS `prediction`, column3 AS `probability_died`, column4 AS `probability_survived` FROM (VALUES
  (1, 'survived', 0.3575989782886334, 0.6424010217113665),
  (2, 'survived', 0.0625, 0.9375),
  (3, 'survived', 0.3667247386759582, 0.6332752613240418),
  (4, 'died', 0.8175714466534667, 0.1824285533465332)
)) rules ON rules.`rule_id` = routed.`rule_id`
