-- Predicts Survived by 4 rules: the first match wins. For SQLite.
-- Written by ruletree 0.1.0 from the model with this SHA-256 fingerprint:
-- 122a9f828d42eaa19227d6964292478410053e635f91300442b59ab7169af8ee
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
        -- Rule 1: 34 rows, support 5.1%, confidence 88.2%
        WHEN `SibSp` > 2 THEN 1
        -- Rule 2: 398 rows, support 59.6%, confidence 82.4%
        WHEN (`Age` > 14 OR `Age` IS NULL) AND `Sex` = 'male' THEN 2
        -- Rule 3: 27 rows, support 4.0%, confidence 81.5%
        WHEN `Age` > 27.5 AND `Pclass` > 2 THEN 3
        -- Rule 4: 209 rows, support 31.3%, confidence 84.7%
        ELSE 4
      END
      FROM (
        -- Each input as the model reads it, whatever the type of its column.
        -- A number may be stored as one or as text. Other text is missing, or an error by json_extract.
        -- Text is compared in lower case.
        SELECT
          COALESCE(CASE WHEN t.`Pclass` = CAST(t.`Pclass` AS NUMERIC) THEN CAST(t.`Pclass` AS REAL)
                        WHEN LOWER(TRIM(t.`Pclass`, ' +-')) IN ('inf', 'infinity') THEN IIF(t.`Pclass` LIKE '%-%', -9e999, 9e999)
                        WHEN LOWER(TRIM(t.`Pclass`)) NOT IN ('', '?', 'na', 'n/a', 'null', 'nan', '-', 'nat', '#n/a', '<na>', '\n') THEN json_extract('0', 'not a number: ' || t.`Pclass`) END, 3) AS `Pclass`,
          CASE LOWER(TRIM(t.`Sex`)) WHEN 'female' THEN 'female' ELSE 'male' END AS `Sex`,
          CASE WHEN t.`Age` = CAST(t.`Age` AS NUMERIC) THEN CAST(t.`Age` AS REAL)
               WHEN LOWER(TRIM(t.`Age`, ' +-')) IN ('inf', 'infinity') THEN IIF(t.`Age` LIKE '%-%', -9e999, 9e999)
               WHEN LOWER(TRIM(t.`Age`)) NOT IN ('', '?', 'na', 'n/a', 'null', 'nan', '-', 'nat', '#n/a', '<na>', '\n') THEN json_extract('0', 'not a number: ' || t.`Age`) END AS `Age`,
          COALESCE(CASE WHEN t.`SibSp` = CAST(t.`SibSp` AS NUMERIC) THEN CAST(t.`SibSp` AS REAL)
                        WHEN LOWER(TRIM(t.`SibSp`, ' +-')) IN ('inf', 'infinity') THEN IIF(t.`SibSp` LIKE '%-%', -9e999, 9e999)
                        WHEN LOWER(TRIM(t.`SibSp`)) NOT IN ('', '?', 'na', 'n/a', 'null', 'nan', '-', 'nat', '#n/a', '<na>', '\n') THEN json_extract('0', 'not a number: ' || t.`SibSp`) END, 0) AS `SibSp`
        FROM (SELECT 1)
      ) x
    ) AS `rule_id`
  FROM `data` t
) routed
LEFT JOIN (SELECT column1 AS `rule_id`, column2 AS `prediction`, column3 AS `probability_died`, column4 AS `probability_survived` FROM (VALUES
  (1, 'died', 0.8823529411764706, 0.11764705882352941),
  (2, 'died', 0.8241206030150754, 0.17587939698492464),
  (3, 'died', 0.8148148148148148, 0.18518518518518517),
  (4, 'survived', 0.15311004784688995, 0.84688995215311)
)) rules ON rules.`rule_id` = routed.`rule_id`
