CREATE SCHEMA {{ "IF NOT EXISTS " if guarded else "" }}{{ name }};
