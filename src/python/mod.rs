//! The Python bindings: conversion and calls, nothing else.
