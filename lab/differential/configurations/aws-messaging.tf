resource "aws_sqs_queue" "orders" {
  name = "orders"
  tags = { revision = var.revision }
}

resource "aws_sns_topic" "orders" {
  name         = "orders"
  display_name = "revision ${var.revision}"
}

resource "aws_sns_topic" "alerts" {
  name = "alerts"
}

resource "aws_sns_topic_subscription" "orders" {
  topic_arn            = aws_sns_topic.orders.arn
  protocol             = "sqs"
  endpoint             = aws_sqs_queue.orders.arn
  raw_message_delivery = var.revision == 2
}

resource "aws_cloudwatch_event_rule" "nightly" {
  name                = "nightly"
  schedule_expression = "cron(0 ${var.revision} * * ? *)"
  state               = "ENABLED"
}

resource "aws_cloudwatch_event_target" "nightly" {
  rule      = aws_cloudwatch_event_rule.nightly.name
  target_id = "orders"
  arn       = aws_sns_topic.orders.arn
}
