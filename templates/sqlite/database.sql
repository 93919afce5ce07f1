{# SQLite creates the file of a database when it is first opened. #}
