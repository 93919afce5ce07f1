IF DB_ID({{ literal }}) IS NULL
    CREATE DATABASE {{ name }};
