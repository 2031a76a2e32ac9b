// Show the OpenAPI description in Swagger UI. The validator is off, because it runs on another site.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null });
