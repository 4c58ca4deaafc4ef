-- Results are recomputed and never converted. Drafts stay, because reports point into them.
DELETE FROM results;
