CREATE DATABASE {{ name }};
