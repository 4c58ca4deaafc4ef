-- Observations and plans now hold outlines and levels, and the models read a picture without its blank margin.
-- Results are recomputed and never converted.
DELETE FROM results;
